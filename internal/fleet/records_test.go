package fleet

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/recordtest"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// Version 2 of the protocol, with every field set.
const (
	agentJSON = `{"name":"n","command":"c","model":"m","args":["a"],"permissions":"p","commands":["cs"],"domains":["d"],"rules":["r"],"deny":["dn"],"no_stop_hook":true,` +
		`"timeout":1,"idle_timeout":2,"max_turns":3,"input_price":4,"output_price":5,"overage":true}`
	requestJSON = `{"key":"k","ref":"r","unit":"u","files":["f"],"attempt":1,"base":"b","prior":"p","skip_agent":true,"no_agent":true,"skip_if_done":true,"must_change":true,` +
		`"iteration":{"promise":"p","task":"t","path":"h","unclaimed":true,"summary":"s"},"prompt":"pr","shared":"p","agent":` + agentJSON + `,` +
		`"checks":{"fix":["f"],"hooks":true,"done_when":"d","gates":["g"],"ratchets":[{"command":"r","clean":["c"],"tolerated":["t"]}],` +
		`"merge_gates":["m"],"inherited":[{"command":"c","env":["e"],"merge":true,"label":"l","ratchet":true,"base_command":"b"}],` +
		`"protect":["p"],"allow":["a"],"regenerate":["r"],"union":["u"],"detect":true,"free_gates":true,"keep_config":true,"keep_tests":true,"timeout":6},` +
		`"verifier":{"agent":` + agentJSON + `,"task":"t","shared":"s","criteria":["c"]},"delay":7,"budget_usd":8,"subject":"s","drop":["d"],"notes":"n",` +
		`"known":{"flaky":["f"],"serial":true,"failure":"s","tests":{"g":1}}}`
	usageJSON  = `"input_tokens":1,"output_tokens":2,"cached_tokens":1,"cost_usd":3,"estimated":true,"incomplete":true,"windows":[{"agent":"a","name":"n","used":0.5,"reset_at":"2000-01-02T00:00:00Z"}]`
	resultJSON = `{"outcome":"failed","commit":"c","left_out":["l"],"agent_done":true,"unclaimed":true,"question":"q","failure":{"reason":"r","gate":"g","output":"o","denied":["d"],"headway":true,"no_edits":true},` +
		`"learnings":["ls"],"notes":["n"],` + usageJSON + `,"stopped":"st","reset_at":"2000-01-03T00:00:00Z","spans":[{"stage":"gate","start":"2000-01-04T00:00:00Z","command":"c"}],` +
		`"summary":"s","flakes":[{"gate":"g","tests":["t"],"kind":"k","collides":true}],"lost_tests":[{"gate":"g","before":2,"after":1}],` +
		`"action":"a","ticked":["t"],"gates":[{"command":"c","passed":true}]}`
	progressJSON = `{"stage":"gate","action":"a","machine":"m",` + usageJSON + `}`
)

// roundTrip fails if a field is on one side only, apart from those that stay local, or if a conversion drops one.
func roundTrip[Record, Public any](t *testing.T, want string, decode func(Record) Public, encode func(Public) Record, local ...string) {
	t.Helper()
	var record Record
	decoder := json.NewDecoder(strings.NewReader(want))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&record); err != nil {
		t.Fatal(err)
	}
	if unset := recordtest.Unset(record); unset != nil {
		t.Errorf("%T has gained %v; add them to the JSON here, and consider the protocol's version", record, unset)
	}
	public := decode(record)
	if unset := recordtest.Unset(public); !slices.Equal(unset, local) {
		t.Errorf("of %T, %v do not travel; want %v", public, unset, local)
	}
	if got := string(must(json.Marshal(encode(public)))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRecordsKeepTheProtocolAndEveryField(t *testing.T) {
	// The bubble's clock is at 2000-01-01, so the times above are near enough to be believed.
	synctest.Test(t, func(t *testing.T) {
		roundTrip(t, requestJSON, decodeRequest, encodeRequest)
		roundTrip(t, progressJSON, sanitizeProgress, encodeProgress)
		roundTrip(t, resultJSON, func(r resultRecord) worker.Result {
			result := must(sanitizeResult(r, 0))
			result.Commit = r.Commit // as adopt would
			return result
		}, encodeResult, "Paths", "Escaped", "LineEnds", "Unsaved", "Machine", "Found")
	})
}
