"""Links to a page's sections, made from its headings."""

import re

from markupsafe import Markup

FEWEST = 2
_HEADING = re.compile(r"<h2\b(.*?)>(.*?)</h2>", re.DOTALL)
_ID = re.compile(r'\bid="([^"]*)"')


def with_contents(body: Markup) -> Markup:
    """`body`, after a link to each of its `<h2>`s. A heading without an id is given one."""
    links: dict[str, str] = {}

    def anchored(heading: re.Match[str]) -> str:
        attributes, title = heading[1], Markup(heading[2]).striptags()
        if given := _ID.search(attributes):
            anchor = given[1]
        else:
            anchor = "-".join(["section", *re.findall(r"\w+", title.lower())])
            anchor += f"-{len(links)}" * (anchor in links)
            attributes += f' id="{anchor}"'
        links[anchor] = title
        return f"<h2{attributes}>{heading[2]}</h2>"

    body = Markup(_HEADING.sub(anchored, str(body)))
    if len(links) < FEWEST:
        return body
    items = Markup("\n").join(Markup('<a href="#{}">{}</a>').format(*link) for link in links.items())
    return Markup('<nav class="contents" aria-label="Sections">{}</nav>\n').format(items) + body
