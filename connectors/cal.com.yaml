# cal.com API v2. A missing or wrong version header silently selects an older endpoint.
slots:
  needs: [start, end]
  takes: [event_type_id, event_type, username]
  request:
    url: /v2/slots
    headers: { cal-api-version: 2024-09-04 }
    query:
      start: "{{ start }}"
      end: "{{ end }}"
      eventTypeId: "{{ event_type_id }}"
      eventTypeSlug: "{{ event_type }}"
      username: "{{ username }}"
      timeZone: "{{ site.time_zone }}"

book:
  needs: [start, name]
  takes: [email, phone, event_type_id, event_type, username]
  request:
    url: /v2/bookings
    headers: { cal-api-version: 2024-08-13 }
    json:
      start: "{{ start | utc }}"
      eventTypeId: "{{ event_type_id | int if event_type_id }}"
      eventTypeSlug: "{{ event_type }}"
      username: "{{ username }}"
      attendee:
        name: "{{ name }}"
        timeZone: "{{ site.time_zone }}"
        email: "{{ email }}"
        phoneNumber: "{{ phone }}"

reschedule:
  needs: [uid, start]
  request:
    url: "/v2/bookings/{{ uid }}/reschedule"
    headers: { cal-api-version: 2024-08-13 }
    json: { start: "{{ start | utc }}" }

cancel:
  needs: [uid]
  takes: [reason]
  request:
    url: "/v2/bookings/{{ uid }}/cancel"
    headers: { cal-api-version: 2024-08-13 }
    json: { cancellationReason: "{{ reason }}" }
