"""Small jobs that measure the starter crew on a model. docs/evaluation.md describes them."""
