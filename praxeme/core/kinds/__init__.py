"""The built-in object kinds. Each module is named after its kind and defines `KIND`."""
