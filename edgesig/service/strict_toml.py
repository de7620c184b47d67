"""Read TOML into settings: easy about how the file was saved, strict about what it says."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from edgesig.errors import InputError

MAX_BYTES = 1 << 20
Settings = TypeVar("Settings", bound=msgspec.Struct)

# A first line of plain words.
TITLE = re.compile(r"\A(\s*)(\w+)[^=\[\n]*$", re.M)
# Three digits after the comma could be thousands, so they are left to fail.
DECIMAL_COMMA = re.compile(r"^([^#=\n]+=\s*-?\d+),(?!\d{3}\b)(?=\d+[ \t;]*(#|$))", re.M)
LAST_SEMICOLON = re.compile(r";[ \t]*$", re.M)
BOOLEAN = re.compile(r"^([^#=\n]+=\s*)(true|false)\b", re.I | re.M)


def read_toml(path: Path, kind: type[Settings]) -> Settings:
    """Relative paths in the file start from its folder."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise ValueError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        table = tomllib.loads(_tidy(text, kind.__struct_fields__))
        table = _checked(table, inspect.type_info(kind), "")
        return msgspec.convert(table, kind, dec_hook=lambda _, given: _path(path, given))
    except OSError as error:
        raise InputError(f"cannot read the configuration {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path}: {error}. Write [section], option = 1.5 or option = "text", '
            "and start a remark with #"
        ) from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from None


def _path(config: Path, given: object) -> Path:
    if not isinstance(given, str) or not given or "\0" in given:
        raise ValueError("Expected a path in quotes")
    return config.parent / Path(given).expanduser()


def _tidy(text: str, options: tuple[str, ...]) -> str:
    """Mend what has only one possible meaning. Line numbers stay as they are."""
    title = TITLE.match(text)
    # A line that begins like an option lacks its `=`, and must not vanish as a title.
    if title and not get_close_matches(title[2].lower(), options, cutoff=0.8):
        text = title[1] + text[title.end() :]
    text = DECIMAL_COMMA.sub(r"\1.", text)
    text = BOOLEAN.sub(lambda option: option[1] + option[2].lower(), text)
    return LAST_SEMICOLON.sub("", text)


def _checked(value: Any, expected: inspect.Type, where: str) -> Any:
    """Put names and choices into lower case, and name any that does not exist."""
    match expected, value:
        case inspect.UnionType(types=choices), _:
            for choice in choices:
                value = _checked(value, choice, where)
        case inspect.StructType(fields=fields), dict():
            return _checked_table(value, {f.encode_name: f.type for f in fields}, where)
        case (inspect.CollectionType(item_type=item), list()):
            return [_checked(element, item, where) for element in value]
        case inspect.LiteralType(values=choices), str():
            spellings = {str(choice).lower(): choice for choice in choices}
            if value.lower() not in spellings:
                raise ValueError(f"{where} is {value!r}, but must be one of {', '.join(spellings)}")
            return spellings[value.lower()]
    return value


def _checked_table(
    table: dict[str, Any], options: dict[str, inspect.Type], where: str
) -> dict[str, Any]:
    checked = {}
    for written, value in table.items():
        name = written.lower()
        place = f" in [{where}]" if where else ""
        if name not in options:
            close = get_close_matches(name, options, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(options)}"
            raise ValueError(f"unknown option {written!r}{place}: {hint}")
        if name in checked:
            raise ValueError(f"{name!r} is given twice{place}")
        checked[name] = _checked(value, options[name], f"{where}.{name}".lstrip("."))
    return checked
