{{ config(materialized='view') }}

WITH stacked AS (
    SELECT 'ekstrabladet' AS publisher, reader_id, story_id, section,
        {{ instant('happened_at', 'Europe/Copenhagen') }} AS happened_at,
        behaviour AS word, delivery, _dlt_load_id
    FROM {{ source('raw', 'ekstrabladet') }}
    UNION ALL
    SELECT 'mind', uid, news_id, category,
        {{ instant('ts', 'America/Los_Angeles') }}, interaction, delivery, _dlt_load_id
    FROM {{ source('raw', 'mind') }}
)
SELECT stacked.*, event_type
FROM stacked
LEFT JOIN {{ ref('event_words') }} USING (publisher, word)
