plugins:
  calendar:
    command: node
    args: [calendar.mjs]
    env:
      WEEKEND: Sat,Sun
    accounts: all
    shared: true # it keeps nothing, so one process can serve everyone
