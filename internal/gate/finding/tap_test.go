package finding

import (
	"strings"
	"testing"
)

func TestBriefNamesTheFailedTestInTAP(t *testing.T) {
	output := "TAP version 13\nnot ok 1 - loads\n  failureType: 'testCodeFailure'\n" + strings.Repeat("# todo 0\n", 20)
	if brief := Brief(output, 8, 800); !strings.HasPrefix(brief, "not ok 1 - loads\n") {
		t.Errorf("got:\n%s", brief)
	}
}
