# HubSpot CRM v3.
get_contact:
  needs: [id]
  # With `by: email`, the id is an address. `properties` is a list parted by commas.
  takes: [by, properties]
  request:
    url: "/crm/v3/objects/contacts/{{ id }}"
    query: { idProperty: "{{ by }}", properties: "{{ properties }}" }

search_contacts:
  needs: [property, value]
  takes: [operator, properties]
  request:
    url: /crm/v3/objects/contacts/search
    read_only: true
    json:
      filterGroups:
        - filters:
            - propertyName: "{{ property }}"
              operator: "{{ operator or 'EQ' }}"
              value: "{{ value | string }}"
      properties: "{{ properties }}"
      limit: 10

create_contact:
  needs: [properties]
  request:
    url: /crm/v3/objects/contacts
    json: { properties: "{{ properties }}" }

update_contact:
  needs: [id, properties]
  request:
    method: PATCH
    url: "/crm/v3/objects/contacts/{{ id }}"
    json: { properties: "{{ properties }}" }

log_call:
  takes: [text, contact_id]
  request:
    url: /crm/v3/objects/calls
    json:
      properties:
        hs_timestamp: "{{ call.began | utc }}"
        hs_call_body: "{{ text }}"
        hs_call_direction: "{{ call.direction | upper }}"
      # 194 is HubSpot's own type for a call's link to a contact.
      associations: >-
        {{ [{'to': {'id': contact_id | string},
             'types': [{'associationCategory': 'HUBSPOT_DEFINED', 'associationTypeId': 194}]}] if contact_id }}
