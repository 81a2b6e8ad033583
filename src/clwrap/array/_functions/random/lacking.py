"""The error for a name of NumPy's that clwrap does not have."""


def lacking(owner: str, name: str, namesake: object) -> AttributeError:
    if name.startswith("_") or not hasattr(namesake, name):
        return AttributeError(f"{owner} has no attribute {name!r}")
    return AttributeError(
        f"clwrap lacks NumPy's {owner}.{name}. Draw with NumPy, and upload with xp.asarray"
    )
