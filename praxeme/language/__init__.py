"""Language files: the words of a language, their forms and their meanings.

Each word is declared once, and every tutor reads that declaration. `model` defines a loaded
language, `loader` reads files, and `data` holds the built-in ones.
"""
