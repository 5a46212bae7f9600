"""The four models. Each module has a `fit`, and a model that places passages and is stored without pickle."""
