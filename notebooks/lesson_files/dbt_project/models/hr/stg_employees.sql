SELECT
    employee_id,
    concat_ws(' ', first_name, last_name) AS name,
    hire_date,
    salary,
    manager_id,
    department_id
FROM {{ source('raw', 'employees') }}
