# One image for every Airflow service. Build it from the checkout's root: docker build -f infra/Dockerfile .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv && python -m venv /opt/failmine
COPY . /source
RUN uv pip install --python /opt/failmine/bin/python --no-cache --compile-bytecode \
    --constraints /source/requirements.txt "/source[cluster]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/failmine /opt/failmine
RUN useradd --uid 50000 --create-home airflow && install --directory --owner airflow /home/airflow/logs
ENV PATH=/opt/failmine/bin:$PATH \
    AIRFLOW_HOME=/home/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/failmine/lib/python3.11/site-packages/mining/_bundled/dags \
    AIRFLOW__CORE__LOAD_EXAMPLES=false
USER airflow
WORKDIR /home/airflow
CMD ["failmine", "--help"]
