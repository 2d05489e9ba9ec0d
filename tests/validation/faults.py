"""Ways to plant a fault for the length of one test."""

from dataclasses import replace

from jointrisk.reference import closed_forms


def spoil(monkeypatch, owner, name, change):
    """Pass what a function or method returns through a change."""
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **more: change(original(*args, **more)))


def spoil_form(monkeypatch, name, **changes):
    def spoiled(form):
        return replace(form, **{key: f(getattr(form, key)) for key, f in changes.items()})

    rows = tuple(spoiled(f) if f.name == name else f for f in closed_forms.closed_forms())
    monkeypatch.setattr(closed_forms, "closed_forms", lambda: rows)


def scaled(factor):
    return lambda computed: replace(computed, value=computed.value * factor)
