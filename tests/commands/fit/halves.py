"""The half of an ordinary task, worked out apart from the product, because stored experiments rely on it."""

from itertools import count, islice

from scorecard.jsontext import hash_of


def is_held_out(name):
    return int(hash_of(name.lower()), 16) % 2 == 1


def names(template, how_many, *, held_out):
    """The first prompts or families of this form that fall in one half."""
    return list(islice((name for n in count() if is_held_out(name := template.format(n)) == held_out), how_many))
