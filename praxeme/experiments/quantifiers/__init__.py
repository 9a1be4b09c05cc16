"""The quantifier studies. Each is a `QuantifierStudy` that a `QuantifiersScenario` selects."""
