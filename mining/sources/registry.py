"""Makes the connector for a source. Each is imported only when it is used."""

import importlib

from mining.sources.base import Context, Source
from mining.sources.settings import SourceSettings


def connector_for(settings: SourceSettings, context: Context) -> Source:
    module, name = settings.service.connector.split(":")
    connector: type[Source] = getattr(importlib.import_module(f"mining.sources.{module}"), name)
    return connector(settings, context)
