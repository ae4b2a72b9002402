// For each line "UNIT TEXT" of its input, prints what the runtime makes of the text.
#include "units.h"

#include <stdio.h>
#include <string.h>

int main(void) {
  char line[1024];
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = '\0';
    vig_unit unit = (vig_unit)(line[0] - '0');
    vig_number value;
    vig_parse_result result = vig_parse_number(unit, line + 2, &value);
    if (result != VIG_PARSED)
      puts(result == VIG_INEXACT ? "inexact" : "malformed");
    else if (value < INT64_MIN || value > UINT64_MAX)
      puts("huge");
    else
      printf("%s %s\n", vig_format_number(VIG_UNIT_NUMBER, value).text,
             vig_format_number(unit, value).text);
    fflush(stdout);
  }
  return 0;
}
