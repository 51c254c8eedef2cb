"""Stream one reply with the `anthropic` client, then print spend and context.

Needs the `anthropic` package and ANTHROPIC_API_KEY:

    python examples/api_client.py "Why is the sky blue?"
"""

import argparse

import anthropic

import shim


def ask(prompt: str, model: str, meter: shim.Meter) -> None:
    with (
        anthropic.Anthropic() as client,
        client.messages.stream(model=model, max_tokens=1024, messages=[{"role": "user", "content": prompt}]) as stream,
    ):
        for event in stream:
            meter.feed(event)
            if event.type == "text":
                print(event.text, end="", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask the Messages API, and print what it used.")
    parser.add_argument("prompt")
    parser.add_argument("--model", default="claude-sonnet-4-6")
    arguments = parser.parse_args()

    meter = shim.Meter("anthropic")
    try:
        ask(arguments.prompt, arguments.model, meter)
    finally:  # a stream that breaks has still spent its prompt
        print("spend:", meter.usage)
        print("context:", meter.context)
        for problem in meter.problems:
            print("problem:", problem)


if __name__ == "__main__":
    main()
