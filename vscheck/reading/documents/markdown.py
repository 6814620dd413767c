"""Finds the mathematics, headings and declarations in Markdown, as the tokens that TeX would give."""

import re

from vscheck.reading.documents.expansion import DISPLAYS, SECTIONS
from vscheck.reading.documents.lexing import (
    DECLARATION,
    MARKER,
    PARAGRAPH,
    Position,
    TexToken,
    placed,
    tokens_of,
)

_PART = re.compile(
    rf"""
      ^[ \t>]*(?P<fence>`{{3,}}|~{{3,}})[ \t]*(?P<language>[^\n`]*)\n(?P<code>.*?)(?:^[ \t>]*(?P=fence)|\Z)
    | (?<![$`])(?P<ticks>`+)(?!`)[^\n]*?(?P=ticks)
    | <!--(?:\s*{MARKER}(?P<declared>.*?)|.*?)(?:-->|\Z)
    | ^[ \t]*%+{MARKER}(?P<comment>[^\n]*)
    | ^[ ]{{0,3}}(?P<level>\#{{1,6}})[ \t]+(?P<heading>[^\n]*)
    | ^(?P<underlined>\w[^\n$]*)\n(?P<underline>={{3,}}|-{{3,}})[ \t]*$
    | (?P<display>
          \$\$.*?(?:\$\$|(?=^\#)|\Z)
        | ^[ \t]*\\\[(?:(?!\n\n|\n[ \t]*\\\[).)*?\\\]
        | \\begin\{{(?P<name>(?:{"|".join(sorted(DISPLAYS))})\*?)\}}.*?(?:\\end\{{(?P=name)\}}|\Z)
      )
    | (?P<definition>^\\(?:(?:re)?newcommand|def|DeclareMathOperator)\b[^\n]*)
    | \$`?(?P<inline>(?=\S)(?:\\.|[^$\n\\])+?)(?<=\S)`?\$(?!\d)
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def markdown_tokens(source: str, file: str) -> list[TexToken]:
    tokens: list[TexToken] = []
    line, done = 1, 0
    for part in _PART.finditer(source):
        prose = source[done : part.start()]
        line += prose.count("\n")
        at = Position(file, line, *part.span())
        tokens += placed(re.sub(r"[^\w.,:;']+", " ", prose[-200:]), at)
        if (part["language"] or "").strip(" {}") == "math":
            opening, closing = at._replace(end=part.start("code")), at._replace(start=part.end("code"))
            tokens += [TexToken(r"\[", opening), *_formula(part, "code", at), TexToken(r"\]", closing)]
        elif part["display"] or part["definition"]:
            tokens += [
                *_formula(part, "display" if part["display"] else "definition", at),
                TexToken(PARAGRAPH, at),
            ]
        elif part["inline"]:
            tokens += [*placed(f"${part['inline']}$", at), TexToken(PARAGRAPH, at)]
        elif title := part["heading"] or part["underlined"]:
            level = len(part["level"]) if part["level"] else 1 + part["underline"].startswith("-")
            letters = (TexToken(letter, at) for letter in re.sub(r"[{}%\\#]", "", title))
            tokens += [
                TexToken(SECTIONS[min(level, 5) - 1], at),
                TexToken("{", at),
                *letters,
                TexToken("}", at),
            ]
        elif (toml := part["declared"] or part["comment"]) is not None:
            first = line + source.count(
                "\n", part.start(), part.start("declared" if part["declared"] else "comment")
            )
            for number, text in enumerate(toml.split("\n"), start=first):
                tokens.append(TexToken(DECLARATION + re.sub(f"^{MARKER}", "", text), Position(file, number)))
        line += part[0].count("\n")
        done = part.end()
    return tokens


def _formula(part: re.Match[str], group: str, at: Position) -> list[TexToken]:
    source, start = part.string, part.start(group)
    # A declaration becomes one of TeX, and any other comment a blank. Each character keeps its place.
    text = re.sub(rf"(?m)<!--(?= *{MARKER})(.*)-->(?= *$)", r"   %\1   ", part[group])
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: re.sub(".", " ", comment[0]), text)
    quotes = re.match(r"[ \t>]*", source[source.rfind("\n", 0, part.start()) + 1 : start])
    if quotes and (depth := quotes[0].count(">")):  # In a block quote, a line's first > is no relation.
        text = re.sub(rf"(?m)^(?:[ \t]*>){{1,{depth}}}", lambda marks: " " * len(marks[0]), text)
    tokens = tokens_of(text, at.file, at.line + source.count("\n", part.start(), start), start)
    unescaped = {r"\*": "*", r"\_": "_"}  # Authors guard these against Markdown's emphasis.
    return [TexToken(unescaped.get(text, text), at) for text, at in tokens if text != PARAGRAPH]
