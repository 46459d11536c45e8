"""Testing an endpoint, on sentences that belong to no project."""

import time
from concurrent.futures import wait
from functools import partial
from typing import cast

from annotator.learning.llm.asking import chat_with, in_background, unusable, while_the_site_answers
from annotator.learning.llm.outputs import EndpointTested
from annotator.learning.models import LlmEndpoint
from annotator.web.errors import error_body
from extraction.errors import Refused
from extraction.llm.prompt import Prompt
from extraction.llm.replies import read_reply
from extraction.records import dump_answer

TEXT = "青禾科技位于合肥。"
_PROMPT = Prompt({"ORG": "an organisation", "LOC": "a place"})


def try_endpoint(endpoint: LlmEndpoint) -> EndpointTested:
    """Send one request as a run would, and give what really came back."""
    chat, started = chat_with(endpoint), time.monotonic()
    shown: dict[str, object] = {"text": TEXT}
    try:
        with while_the_site_answers() as check_time:
            future = in_background(partial(chat.complete, _PROMPT.messages([TEXT]), _PROMPT.schema(1)))
            while not wait([future], 0.25).done:
                check_time()
        reply = future.result()
        shown |= {"reply": reply.content[:4000], "tokens": reply.tokens}
        if reply.cut_off or (answer := read_reply(_PROMPT, [TEXT], reply.content)[0]) is None:
            raise unusable(reply)
        shown["entities"] = dump_answer(answer)["entities"]
    except Refused as error:
        shown["error"] = error_body(error)
    shown |= {"seconds": round(time.monotonic() - started, 1), "changed_fields": chat.changes}
    return cast(EndpointTested, shown)
