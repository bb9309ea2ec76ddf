import pytest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from projects.web.templatetags.markup import joined, markup


@pytest.mark.parametrize("value", ["<b a=\"1\" b='2'>&amp;{0}", SafeString("<b>"), ["<b>"], 1000, None])
def test_markup_escapes_as_django_does(value):
    assert markup('<a title="{0}">{0}</a>', value) == format_html('<a title="{0}">{0}</a>', value)


def test_joining_escapes_what_is_not_safe():
    assert joined([SafeString("<b>"), "<i>"], "&") == "<b>&amp;&lt;i&gt;"
