"""Histories that SmolLM2 answers predictably.

The model is tiny. It follows only worked examples, and a changed word can change its answer.
"""

import mycomodel as myco

WEATHER = myco.ToolSpec(
    "get_weather",
    "Get the weather",
    {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
        "additionalProperties": False,
    },
)


def dialogue(*texts):
    """Turns that alternate, starting with the user's."""
    roles = (myco.UserMessage, myco.AssistantMessage)
    return [roles[index % 2](text) for index, text in enumerate(texts)]


def ask_weather(*cities):
    """The user's request for the weather."""
    return myco.UserMessage(f"Get the weather in {' and '.join(cities)}.")


def weather_calls(*cities):
    """One call for each city."""
    return tuple(myco.ToolUse("get_weather", {"city": city}) for city in cities)


def results(*texts):
    """One result for each text."""
    return myco.ToolResults([myco.ToolResult(text) for text in texts])


def worked_example(*cities):
    """A request, its calls, their results and the answer."""
    return [
        ask_weather(*cities),
        myco.AssistantMessage([], weather_calls(*cities)),
        results(*["sunny"] * len(cities)),
        myco.AssistantMessage("It is sunny."),
    ]


FRANCE = dialogue("What is the capital of France?")
"""Draws a long answer that starts `The capital of France is Paris`."""

CAPITALS = [
    *dialogue("What is the capital of Italy?", "Rome.", "What is the capital of Japan?", "Tokyo."),
    *FRANCE,
]
"""Draws `Paris.`, for 57 tokens in and 3 out."""

THINKING = [
    *dialogue("What is the capital of Italy?", "<think>I recall Italy.</think>\nRome."),
    *dialogue("What is the capital of Japan?", "<think>I recall Japan.</think>\nTokyo."),
    *FRANCE,
]
"""Draws the thought `I recall France.`, then `Paris.` Without examples a thought never ends."""

ONE_CALL = [*worked_example("Tokyo"), *worked_example("Rome"), ask_weather("Paris")]
"""Draws a call for Paris."""

TWO_CALLS = [
    *worked_example("Tokyo", "Lima"),
    *worked_example("Rome", "Cairo"),
    ask_weather("Paris", "Berlin"),
]
"""Draws a call for Paris, then one for Berlin."""
