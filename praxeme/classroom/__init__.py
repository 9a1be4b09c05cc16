"""The classroom: a local web page for `praxeme.experiments.lessons`.

`app` validates requests and calls the lesson manager. `clips`, `commands`, `lessons`, `runs` and
`senses` convert the results to JSON, which the scripts in `page/` render.
"""
