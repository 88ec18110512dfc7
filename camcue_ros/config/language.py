"""Settings for understanding words."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class LanguageSettings:
    parser: str = setting(
        "auto",
        "auto uses the server if one is set, else the tagger.",
        choices=("auto", "rules", "tagger", "vlm", "server"),
    )
    tagger: str = setting("", "Folder of a tagger that you trained. Empty: the one that is shipped.")
    reader: str = setting("", "Folder of a question reader that you trained. Empty: the one that is shipped.")


@dataclass(frozen=True)
class ServerSettings:
    url: str = setting(
        "",
        "Base URL of an OpenAI-compatible server, ending in /v1; CAMCUE_API_KEY holds any key. Empty: none.",
    )
    model: str = setting("", "The model to ask that server for.")
    timeout: float = setting(60.0, "Seconds to wait for a reply, retries included.", within=(0.01, 3600))
