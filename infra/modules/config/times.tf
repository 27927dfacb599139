locals {
  unit_seconds = merge([
    for seconds, spellings in {
      1      = "s sec secs second seconds"
      60     = "m min mins minute minutes"
      3600   = "h hr hrs hour hours"
      86400  = "d day days"
      604800 = "w week weeks"
    } : { for spelling in split(" ", spellings) : spelling => tonumber(seconds) }
  ]...)
  amount  = "(\\d{1,9}(?:\\.\\d{1,9})?)\\s*([a-z]+)\\s*"
  lengths = { for key in ["tick", "timeout"] : key => lower(trimspace(replace(local.settings["heartbeat.${key}"], "/\\pZ/", " "))) }

  # Zero stands for what is no length of time. The rounding makes "0.1h" exactly 360.
  seconds = {
    for key, text in local.lengths : key => replace(text, "/${local.amount}/", "") != "" ? 0 : try(
      tonumber(format("%.6f", sum([for a in regexall(local.amount, text) : a[0] * local.unit_seconds[a[1]]]))), 0
    )
  }

  # Cron steps restart each hour and each day, so */7 would leave a 4-minute gap.
  schedules = merge(
    { for minutes in [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30] : minutes * 60 => "*/${minutes} * * * *" },
    { for hours in [1, 2, 3, 4, 6] : hours * 3600 => "0 */${hours} * * *" },
  )
}
