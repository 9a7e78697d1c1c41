FROM python:3.14-slim-trixie AS base
# The build compiles for a generic CPU, and the cache is keyed by this name at run time.
ENV NUMBA_CPU_NAME=generic

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
# Dependencies first, so that a change to the code does not download them again.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && python -m venv --without-pip /opt/venv \
    && python -m pip --python /opt/venv install -c constraints.txt -r requirements.txt
COPY . .
ARG EXTRAS
# The test suites of SciPy, NumPy and others would be a tenth of the image.
RUN python -m pip --python /opt/venv install -c constraints.txt ".${EXTRAS:+[$EXTRAS]}" \
    && find /opt/venv -type d -name tests -prune -exec rm -r {} + \
    && /opt/venv/bin/newsbayes compile

FROM base
# The base image ships no bytecode, and a read-only container would recompile it in every process.
RUN python -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=1)"
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 NEWSBAYES_HOST=0.0.0.0
# Matplotlib, which wordcloud imports, and the download of BERT each need a writable directory.
ENV MPLCONFIGDIR=/tmp/matplotlib HF_HOME=/data/huggingface
# Compose mounts a volume here.
RUN install -d -o 10001 -g 10001 /data
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 8000
# The image has no curl, and http.client, unlike urllib, ignores proxy variables.
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client, os; p = os.getenv('NEWSBAYES_PORT', ''); c = http.client.HTTPConnection('127.0.0.1', int(p) if p.isdigit() else 8000); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["newsbayes"]
CMD ["serve"]
