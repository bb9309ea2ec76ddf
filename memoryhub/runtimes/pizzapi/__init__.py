"""PizzaPi. Its load rules are in docs/runtimes/pizzapi.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime("pizzapi", "PizzaPi", "0.52.0", "at the next prompt, in running sessions too")

# What JavaScript's trim() removes. Python's strip() has another set.
JS_SPACE = "\t\n\v\f\r \u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
