blueprint:
  name: Authorise a livegate door
  description: >-
    Lets a live face in while an entity is on, and refuses it otherwise.
    The door needs kind = "mqtt" and signature = "nested-sha256" under [authoriser].
  domain: automation
  homeassistant:
    min_version: 2024.11.0
  input:
    door:
      name: Door
      description: The name in the door's configuration.
      selector:
        text:
    key:
      name: Key
      description: The key under [authoriser], made with openssl rand -hex 32.
      selector:
        text:
          type: password
    permit:
      name: Permit
      description: Every live face gets in while this is on.
      selector:
        entity:
          filter:
            domain: [binary_sensor, input_boolean, schedule, switch]
    wait_s:
      name: Wait
      description: How long a visitor waits for the permit to come on. Keep it below the door's timeout_s.
      default: 5
      selector:
        number:
          min: 0
          max: 9
          unit_of_measurement: s
    member:
      name: Member
      description: An entity whose state is the visitor's name, for the door's log.
      default: ""
      selector:
        entity:
    prefix:
      name: Topic prefix
      description: The prefix under [mqtt].
      default: livegate
      selector:
        text:

# An old request that someone repeats must not cancel or delay the visitor's.
mode: parallel
# A trace would keep the key and the visitor's picture.
trace:
  stored_traces: 0

trigger_variables:
  door: !input door
  prefix: !input prefix
variables:
  key: !input key
  permit: !input permit
  member: !input member

triggers:
  - trigger: mqtt
    topic: "{{ prefix.rstrip('/') }}/{{ door }}/request"

conditions:
  - alias: The door has signed the request
    condition: template
    value_template: >-
      {% set request = trigger.payload_json %}
      {% set fields = [key, 'request', door, request.id, request.face_jpeg or ''] %}
      {{ request.signature == sha256([key, sha256(fields | join('\n'))] | join('\n')) }}

actions:
  - wait_template: "{{ is_state(permit, 'on') }}"
    timeout:
      seconds: !input wait_s
  - action: mqtt.publish
    data:
      topic: "{{ prefix.rstrip('/') }}/{{ door }}/reply"
      # One template, since a variable would turn a name or a signature that looks like a number into one.
      payload: >-
        {% set id = trigger.payload_json.id %}
        {% set name = states(member) | trim if wait.completed and member and has_value(member) else '' %}
        {% set fields = [key, 'grant' if wait.completed else 'deny', door, id] + ([name] if name else []) %}
        {% set signature = sha256([key, sha256(fields | join('\n'))] | join('\n')) %}
        {{ {'id': id, 'granted': wait.completed, 'member': name or none, 'signature': signature} | to_json }}
