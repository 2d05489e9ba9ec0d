"""jointrisk derive"""

from typing import Annotated, Literal

from typer import Option

from jointrisk.cli.arguments import ModelFile, OutputFile
from jointrisk.cli.printing import ending_of
from jointrisk.files import opened_output


def derive(
    model: ModelFile,
    *,
    symbolic: Annotated[
        bool, Option("--symbolic", help="Write a symbol for each parameter, and list the values.")
    ] = False,
    digits: Annotated[int, Option(min=1, max=30, help="The significant digits of numbers.")] = 6,
    format_: Annotated[
        Literal["text", "latex"] | None,
        Option("--format", help="[default: text, or latex if the output file ends in .tex]"),
    ] = None,
    output: OutputFile = None,
) -> None:
    """Write out a model's hazard, survival and risk, and say which have closed forms."""
    from jointrisk.model import load_model

    fitted = load_model(model)
    latex = format_ == "latex" if format_ else ending_of(output, ".tex or .txt") == ".tex"
    with opened_output(output, [model]) as stream:
        from jointrisk.validation.specification import specification
        from jointrisk.validation.specification.layout import as_latex, as_text

        written = specification(fitted, symbolic)
        print((as_latex if latex else as_text)(written, digits), file=stream)
