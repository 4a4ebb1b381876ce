task: What day of the week is it in Tokyo right now?
server: time
category: happy
max_turns: 4
required_tools: [get_current_time]
goal_keywords: [Thursday]
mocks:
  get_current_time:
    $cases:
      - when: {timezone: {$one_of: [Asia/Tokyo, Japan]}}
        result: {timezone: Asia/Tokyo, datetime: "2025-06-12T06:30:00+09:00", day_of_week: Thursday, is_dst: false}
      - when: {timezone: {$one_of: [UTC, Etc/UTC]}}
        result: {timezone: UTC, datetime: "2025-06-11T21:30:00+00:00", day_of_week: Wednesday, is_dst: false}
      - error: Invalid timezone. Give an IANA name, written Area/City.
rubric: The answer says that it is Thursday in Tokyo.
reference:
  calls: [{tool: get_current_time, args: {timezone: Asia/Tokyo}}]
  answer: It is Thursday in Tokyo.
