package finding

import "testing"

func TestSignature(t *testing.T) {
	same := [][2]string{
		{"--- FAIL: TestA (0.00s)\nok  \tb\t0.012s", "--- FAIL: TestA (1.31s)\nok  \tb\t(cached)"},
		{"FAIL a.test.js\nTime: 812 ms", "\x1b[31mFAIL\x1b[0m a.test.js (5.2 s)\r\nTime: 6.1 s, estimated 7 s\n"},
		{"===== 2 failed in 0.12s =====", "==== 2 failed in 1m2.5s ===="},
		{"  duration_ms: 1.25\n# duration_ms 40", "  duration_ms: 13.5\n# duration_ms 51.2"},
		{"at (/home/u/.cache/r/work-1/a.js:3)", "at (/home/u/.cache/r/merge-0/a.js:3)"},
		{"open /tmp/TestA123/001/x: denied", "open /tmp/TestA98765/001/x: denied"},
		{"goroutine 7 [running]:\nf(0xc000012345) +0x1d", "goroutine 19 [running]:\nf(0xc0000a0000) +0x1d"},
		{"(node:12) 127.0.0.1:40001 refused", "(node:345) 127.0.0.1:39877 refused"},
		{"_logs/2026-01-02T03_04_05_678Z-debug.log\nStart at 10:11:12", "_logs/2026-01-02T03_09_15_001Z-debug.log\nStart at 10:13:00"},
		{"FAIL a\nFAIL b", "FAIL b\nFAIL a"},
	}
	for _, pair := range same {
		if Signature(pair[0]) != Signature(pair[1]) {
			t.Errorf("%q differs from %q", pair[0], pair[1])
		}
	}
	different := [][2]string{
		{"3 failed in 1s", "2 failed in 1s"},
		{"3 skipped, 1 suites", "2 skipped, 1 suites"},
		{"a.ts:10:15: error", "a.ts:11:15: error"},
		{"error TS2322", "error TS2345"},
		{"got 0x1f", "got 0x2f"},
		{"/tmp/r/work-1/a.js: bad", "/tmp/r/work-1/b.js: bad"},
		{"src/tmp/a.go: bad", "src/tmp/b.go: bad"},
		{"bad\nbad", "bad"},
	}
	for _, pair := range different {
		if Signature(pair[0]) == Signature(pair[1]) {
			t.Errorf("%q equals %q", pair[0], pair[1])
		}
	}
}
