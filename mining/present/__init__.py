"""The sentences, charts and colours that the command line, the explorer and the report share."""
