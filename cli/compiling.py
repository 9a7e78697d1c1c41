"""`newsbayes compile`."""


def compile() -> None:
    """Compile the hot loops now and keep them on disk, so that no later start has to."""
    from newsbayes.training.warm_up import compile_all

    compile_all()
