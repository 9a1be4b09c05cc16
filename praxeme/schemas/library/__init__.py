"""The built-in X-schemas. Each module is named after its schema and defines `SCHEMA`."""
