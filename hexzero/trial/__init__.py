"""`doctor --full`: short runs of a recipe, whose verdicts do not depend on the machine's speed."""
