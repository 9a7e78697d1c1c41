"""The ASGI app, for `uvicorn newsbayes.main:app`. Its settings come from NEWSBAYES_* variables."""

from newsbayes.api.application import create_app
from newsbayes.api.settings import read_settings
from newsbayes.errors import NewsbayesError

try:
    app = create_app(read_settings())
except NewsbayesError as error:
    raise SystemExit(f"Error: {error}") from None
