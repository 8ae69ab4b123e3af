name: False alarm
description: retry-breaker warned about healthy work, or stopped it
body:
  - type: input
    id: versions
    attributes:
      label: Versions
      description: The output of `retry-breaker --version`, and your client with its version.
    validations:
      required: true
  - type: textarea
    id: replay
    attributes:
      label: The alarm
      description: >-
        The output of `retry-breaker replay --since 1d`, run in the project. It quotes your prompt,
        commands and errors, so read it before you paste it.
      render: text
    validations:
      required: true
  - type: textarea
    id: why
    attributes:
      label: Why the repetition was right
      description: What was the agent doing, and was it only warned, or also denied or parked?
    validations:
      required: true
