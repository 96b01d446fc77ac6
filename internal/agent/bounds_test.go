package agent

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

func TestResetTimesInAnyUnit(t *testing.T) {
	meant := time.Unix(1_800_000_000, 0)
	for number, want := range map[string]time.Time{
		"1800000000": meant, "1800000000.25": meant, "1.8e9": meant, "1800000000000": meant, "1800000000000000": meant, "1800000000000000000": meant,
		"0": {}, "-5": {}, "99999999999": {}, "1e300": {}, "1e999": {}, `"soon"`: {},
	} {
		stream := `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","isUsingOverage":true,"rateLimitType":"five_hour","utilization":1,"resetsAt":` + number + "}}\n"
		r := feed(newClaude, Options{}, stream, proc.Exit{Code: 1}, "")
		if !r.ResetAt.Equal(want) || len(r.Windows) != 1 || !r.Windows[0].ResetAt.Equal(want) {
			t.Errorf("%s: resets at %v with windows %v, want %v", number, r.ResetAt, r.Windows, want)
		}
	}
}

func TestUsageCanBeAddedUpAndStored(t *testing.T) {
	for _, tt := range []struct {
		fields  string
		price   Price
		tokens  int64
		dollars float64
	}{
		{`"total_cost_usd":1.7e308,"modelUsage":{"m":{"outputTokens":9223372036854775807}}`, Price{}, maxTokens, maxDollars},
		{`"total_cost_usd":-3,"modelUsage":{"m":{"outputTokens":-7}}`, Price{}, 0, 0},
		{`"modelUsage":{"m":{"outputTokens":1000}}`, Price{Output: 1e308}, 1000, maxDollars},
	} {
		r := feed(newClaude, Options{Price: tt.price}, `{"type":"result","subtype":"success",`+tt.fields+"}\n", proc.Exit{}, "")
		if stored, err := json.Marshal(r); err != nil || r.OutputTokens != tt.tokens || r.CostUSD == nil || *r.CostUSD != tt.dollars {
			t.Errorf("%s: %s, %v", tt.fields, stored, err)
		}
	}
}
