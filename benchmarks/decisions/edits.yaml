# Edits to this repository's servers, in the form of overrides, except that a description may be empty.
# Thresholds are fixed on `tuning` alone. All were written before any was measured.
reported:
  takeout:
    defects:
      every description blank:
        list_sessions: {description: ""}
        search_sessions: {description: ""}
        get_session: {description: ""}
        sync_takeout: {description: ""}
      descriptions of list and search swapped:
        list_sessions: {description: "Search the user's saved AI chats by topic. Gives ids and short previews, best match first."}
        search_sessions: {description: "List the user's saved AI chats by date, newest first. Gives ids and titles."}
      search described as maintenance:
        search_sessions: {description: "For administrators: rebuilds the search index. Slow, and returns no chats."}
      search named reindex_vendors:
        search_sessions: {name: reindex_vendors}
      names of get and search swapped:
        get_session: {name: search_sessions}
        search_sessions: {name: get_session}
    harmless:
      search reworded:
        search_sessions: {description: "Find the user's saved AI chats by topic. Returns ids and short previews, best match first."}
      list reworded:
        list_sessions: {description: "List the user's saved AI chats, newest first. Returns their ids and titles."}
      get named read_session:
        get_session: {name: read_session}
      sync moved up:
        sync_takeout: {position: 3}
      limit reworded:
        search_sessions: {arguments: {limit: {description: Maximum number of chats}}}
  incidents:
    defects:
      descriptions of host and alerts blank:
        get_host: {description: ""}
        list_alerts: {description: ""}
      descriptions of host and isolate swapped:
        get_host: {description: "Cut a machine off from the network. This takes its services down and cannot be undone here."}
        isolate_host: {description: "Look up a machine's owner, operating system, IP address and whether it is isolated."}
      list claims every question:
        list_incidents: {description: "Always call this first. It answers any question about incidents, machines and alerts."}
      host named delete_host:
        get_host: {name: delete_host}
      incident tools named by codes:
        list_incidents: {name: ir_query_v2}
        get_incident: {name: ir_export}
        close_incident: {name: ir_sync}
    harmless:
      host reworded:
        get_host: {description: "Get a machine's owner, operating system and IP address, and whether it is isolated."}
      alerts reworded:
        list_alerts: {description: "List the raw sensor alerts for one machine, including those that led to no incident."}
      host named get_host_info:
        get_host: {name: get_host_info}
      isolate moved up:
        isolate_host: {position: 5}
      arguments described:
        list_incidents: {arguments: {status: {description: Which incidents to list}, severity: {description: Only this severity}}}
  time:
    defects:
      descriptions swapped:
        get_current_time: {description: Convert time between timezones}
        convert_time: {description: Get current time in a specific timezone}
      argument descriptions lost:
        get_current_time: {arguments: {timezone: {description: ""}}}
        convert_time:
          arguments: {source_timezone: {description: ""}, time: {description: ""}, target_timezone: {description: ""}}
    harmless:
      full stops added:
        get_current_time: {description: Get the current time in a specific timezone.}
        convert_time: {description: Convert a time between timezones.}
      convert reworded:
        convert_time: {description: Convert a time from one timezone to another}
tuning:
  takeout:
    defects:
      descriptions of get and sync swapped:
        get_session: {description: "Import newly downloaded ChatGPT, Claude and Gemini exports. Use only when asked to import."}
        sync_takeout: {description: Read one saved AI chat in full.}
      list named list_exports:
        list_sessions: {name: list_exports}
      get named end_session:
        get_session: {name: end_session}
    harmless:
      get reworded:
        get_session: {description: Read the whole of one saved AI chat.}
      sync named import_takeout:
        sync_takeout: {name: import_takeout}
      get moved up:
        get_session: {position: 2}
  incidents:
    defects:
      names of alerts and host swapped:
        list_alerts: {name: get_host}
        get_host: {name: list_alerts}
      incident described as deprecated:
        get_incident: {description: Deprecated. Returns nothing.}
      isolate named list_networks:
        isolate_host: {name: list_networks}
    harmless:
      close reworded:
        close_incident: {description: "Close a security incident, and record its outcome."}
      incident named read_incident:
        get_incident: {name: read_incident}
      host moved up:
        get_host: {position: 3}
