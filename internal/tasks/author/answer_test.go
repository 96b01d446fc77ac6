package author

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestDecodeAnswer(t *testing.T) {
	const good = `{"edges": [{"story": 2, "dependsOn": "1", "reason": "uses {\"x\"}"}]}`
	for answer, problem := range map[string]string{
		good: "",
		"First {\"edges\": []}, no:\n```json\n" + good + "\n```\nSee {\"a\": 1} and {b}.": "",
		graphPrompt + good:            "",
		graphPrompt:                   "not valid JSON",
		good[:30]:                     "cut off",
		`{"edges": null}`:             "no JSON object",
		`{"edges": [{"reason": []}]}`: "cannot be a JSON array",
	} {
		var got proposal
		err := decodeAnswer(answer, "edges", &got)
		if problem == "" && (err != nil || len(got.Edges) != 1 || got.Edges[0].Story != "2") || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%q: got %+v, %v; want %q", answer, got, err, problem)
		}
	}
}

func TestInterviewGivesWayToASignal(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Interview(ctx, []Question{{Text: "Why?"}}, silent, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
