"""Builds the OpenAPI document: FastAPI's, with the descriptions and examples of reference.toml."""

import inspect
import json
from functools import cache
from typing import Any

from fastapi import Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from newsbayes.api.endpoints import Endpoint
from newsbayes.api.errors import REFERENCE, ApiError
from newsbayes.api.request_parsing import accepts_plain_text
from newsbayes.api.routes import POST_ENDPOINTS, VERSION, router
from newsbayes.api.schemas import RequestBody
from newsbayes.api.settings import Settings

JsonObject = dict[str, Any]


class _PngResponse(Response):
    media_type = "image/png"


@cache
def build_openapi(settings: Settings) -> JsonObject:
    """Return the document for a server with these `settings`."""
    routes = [*map(_declare_route, POST_ENDPOINTS.values()), *router.routes]
    description = REFERENCE["description"].format(**vars(settings))
    document = get_openapi(
        title="newsbayes", version=VERSION, description=description, routes=routes
    )
    document["servers"] = [{"url": settings.root_path or "/"}]
    schemas = document["components"]["schemas"]
    _describe_schemas(schemas)
    for route in routes:
        assert isinstance(route, APIRoute) and route.methods
        method = min(route.methods).lower()
        request_schema = POST_ENDPOINTS[route.path].request_schema if method == "post" else None
        operation = document["paths"][route.path][method]
        _describe_request(operation, route.name, request_schema, schemas)
        _describe_success(operation["responses"], route)
        error_codes = _list_error_codes(route.name, request_schema, settings)
        if "unauthorized" in error_codes:
            operation["security"] = [{name: []} for name in REFERENCE["security"]]
            document["components"]["securitySchemes"] = REFERENCE["security"]
        for code in error_codes:
            _add_error(operation["responses"], code)
    return document


def _declare_route(endpoint: Endpoint) -> APIRoute:
    """Return a route from which FastAPI derives the schemas of `endpoint`. It is never served."""

    def declare_body(body: endpoint.request_schema) -> None: ...  # type: ignore[name-defined]

    return APIRoute(
        endpoint.path,
        declare_body,
        methods=["POST"],
        name=endpoint.name,
        description=inspect.getdoc(endpoint.function),
        response_model=endpoint.response_schema,
        response_class=_PngResponse if endpoint.response_schema is bytes else JSONResponse,
    )


def _describe_schemas(schemas: JsonObject) -> None:
    del schemas["HTTPValidationError"], schemas["ValidationError"]  # FastAPI's error format
    schemas["ErrorReply"] = REFERENCE["error_schema"]
    for name, schema in schemas.items():
        schema["title"] = name  # generators name classes by it, and all Results[...] share one
        schema.pop("description", None)  # the class's docstring, which addresses Python callers
        if name in REFERENCE["schemas"]:
            schema["description"] = REFERENCE["schemas"][name]
        for field_name, field in schema["properties"].items():
            field["description"] = _get_field_description(name, field_name)
    span = schemas["Evidence"]["properties"]["spans"]["items"]
    span["items"] = span.pop("prefixItems")[0]  # few generators support tuples


def _get_field_description(owner_name: str, field_name: str) -> str:
    descriptions = REFERENCE["fields"]
    return str(descriptions.get(f"{owner_name}.{field_name}") or descriptions[field_name])


def _describe_request(
    operation: JsonObject, name: str, request_schema: type[RequestBody] | None, schemas: JsonObject
) -> None:
    operation["operationId"] = name
    parameters = operation.setdefault("parameters", [])
    for parameter in parameters:
        parameter["description"] = _get_field_description(name, parameter["name"])
    if request_schema:
        content = operation["requestBody"]["content"]
        example = json.loads(REFERENCE["endpoints"][name]["request"])
        content["application/json"]["example"] = example
        if accepts_plain_text(request_schema):
            content["text/plain"] = {"schema": {"type": "string"}, "example": example["text"]}
            for field_name, field in schemas[request_schema.__name__]["properties"].items():
                if field_name != "text":
                    parameters.append(_to_query_parameter(field_name, field))
    parameters.append(REFERENCE["request_id"])


def _describe_success(responses: JsonObject, route: APIRoute) -> None:
    entry = REFERENCE["endpoints"][route.name]
    responses.pop("422", None)
    success = responses[str(route.status_code or 200)]
    success["description"] = entry["success"]
    for media_type, media in success.get("content", {}).items():
        if media_type == "application/json":
            media["example"] = json.loads(entry["reply"])
        elif media_type == "text/plain":
            media["example"] = entry["reply"]
        else:
            media["schema"] = {"type": "string", "format": "binary"}


def _to_query_parameter(name: str, field: JsonObject) -> JsonObject:
    schema = dict(field.get("anyOf", [field])[0])
    schema.pop("default", None)  # Swagger UI would fill it in and send it beside a JSON body
    description = f"With `text/plain`. {field['description']}"
    return {"name": name, "in": "query", "schema": schema, "description": description}


def _list_error_codes(
    name: str, request_schema: type[RequestBody] | None, settings: Settings
) -> list[str]:
    codes = [*REFERENCE["endpoints"][name].get("errors", []), *REFERENCE["common_errors"]]
    if request_schema:
        codes += REFERENCE["body_errors"]
        if accepts_plain_text(request_schema):
            codes.append("json_as_text")
    if settings.api_key and name != "health":
        codes.append("unauthorized")
    return codes


def _add_error(responses: JsonObject, code: str) -> None:
    entry = REFERENCE["errors"][code]
    media = {"schema": {"$ref": "#/components/schemas/ErrorReply"}, "examples": {}}
    response = responses.setdefault(str(entry["status"]), {"content": {"application/json": media}})
    examples = response["content"]["application/json"]["examples"]
    examples[code] = {"value": ApiError(code, **entry.get("example", {})).to_json()}
    response["description"] = ", ".join(f"`{example_code}`" for example_code in examples)
