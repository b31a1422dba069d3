"""Write the man page from the program's own help, so that the two cannot differ: manual.py PROGRAM OUTPUT"""

import re
import subprocess
import sys
from pathlib import Path


def verbatim(text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    return ".nf\n" + "".join(f"\\&{line}\n" for line in escaped.splitlines()) + ".fi\n"


def manual(program: str) -> str:
    def ask(*words: str) -> str:
        return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout

    overview = ask("--help")
    page = (f'.TH MSLFUZZ 1 "" "{ask("--version").strip()}"\n'
            ".SH NAME\nmslfuzz \\- find, prove and minimize mistranslations of atomics from SPIR\\-V to Metal\n"
            f".SH DESCRIPTION\n{verbatim(overview)}")
    for command in re.findall(r"(?m)^  ([a-z]+)  +[a-z]", overview):
        page += f".SH {command.upper()}\n{verbatim(ask(command, '--help'))}"
    return page + (".SH SEE ALSO\nThe guides in share/doc/mslfuzz/docs,\n"
                   ".BR spirv\\-cross (1),\n.BR spirv\\-val (1)\n")


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(manual(sys.argv[1]))
