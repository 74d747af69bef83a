"""Plain text, Markdown, HTML and XML: the file is one text in a format of the pipeline."""

from crossgaze.files.contents import LineWarning, by_line, refuse_options
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation


class WholeDocument:
    def __init__(self, text: str, name: str, request: TranslateRequest) -> None:
        if request.format != "text":
            refuse_options(request, ["newlines"], f"is for plain text, and {name} is markup")
        self._text = text
        self.request = request.model_copy(update={"text": text})

    def write(self, results: list[Translation]) -> tuple[str, list[LineWarning]]:
        return results[0].text, by_line(self._text, results[0])
