<?xml version="1.0" encoding="UTF-8"?>
{{ mark }}
<testsuites name="shaderport">
{%- for section in sections %}
  <testsuite name="{{ section.verdict.port }}" tests="{{ section.checks|length }}" failures="{{ section.checks|selectattr('outcome', 'eq', 'failed')|list|length }}" skipped="{{ section.checks|selectattr('outcome', 'eq', 'skipped')|list|length }}">
  {%- if section.proofs %}
    <properties>
    {%- for proof in section.proofs %}
      <property name="proof.{{ proof.pass }}" value="{{ proof.level }}"/>
      {%- for premise in proof.premises %}
      <property name="premise.{{ proof.pass }}.{{ loop.index }}" value="{{ premise }}"/>
      {%- endfor %}
    {%- endfor %}
    </properties>
  {%- endif %}
  {%- for check in section.checks %}
    <testcase classname="{{ section.verdict.port }}.{{ check.name }}" name="{{ check.title }}">
    {%- if check.outcome == "failed" %}
      <failure message="{{ check.summary }}">{{ check.text }}</failure>
    {%- elif check.outcome == "skipped" %}
      <skipped message="{{ check.summary }}"/>
    {%- else %}
      <system-out>{{ check.summary }}</system-out>
    {%- endif %}
    </testcase>
  {%- endfor %}
    <system-out>{{ section.text }}</system-out>
  {%- if section.verdict.warnings %}
    <system-err>{% for warning in section.verdict.warnings %}warning: {{ warning }}
{% endfor %}</system-err>
  {%- endif %}
  </testsuite>
{%- endfor %}
</testsuites>
