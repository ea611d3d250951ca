{% macro instant(written, home_zone) %}
    CASE WHEN regexp_matches(substr({{ written }}, 12), '[A-Za-z+-]')  -- it states its own zone
        THEN {{ written }}::TIMESTAMPTZ
        ELSE {{ written }}::TIMESTAMP AT TIME ZONE '{{ home_zone }}' END
{% endmacro %}
