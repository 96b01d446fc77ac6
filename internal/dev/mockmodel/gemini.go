package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

var geminiTools = map[string]string{"Bash": "run_shell_command", "Write": "write_file"}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text   string     `json:"text,omitempty"`
	Call   geminiCall `json:"functionCall,omitzero"`
	Result struct {
		Response struct{ Output, Error string }
	} `json:"functionResponse,omitzero"`
}

type geminiCall struct {
	Name string            `json:"name"`
	Args map[string]string `json:"args"`
}

type geminiRequest struct {
	Contents []geminiContent `json:"contents"`
	Tools    []struct {
		Functions []geminiCall `json:"functionDeclarations"`
	} `json:"tools"`
}

type geminiFailure struct {
	Error struct {
		Code    int            `json:"code"`
		Message string         `json:"message"`
		Details []geminiDetail `json:"details,omitempty"`
	} `json:"error"`
}

type geminiDetail struct {
	Type   string `json:"@type"`
	Reason string `json:"reason"`
	Domain string `json:"domain"`
}

func (s *Server) respondGemini(w http.ResponseWriter, r *http.Request) {
	var req geminiRequest
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if method != "streamGenerateContent" { // The others serve gemini's housekeeping, not the conversation.
		http.NotFound(w, r)
		return
	}
	_, step := s.next(r, req.summary(model))
	switch {
	case step.Hang:
	case step.Status != 0:
		var failure geminiFailure
		failure.Error.Code, failure.Error.Message = step.Status, step.Text
		if reset, ok := step.limitReset(); ok {
			failure.Error.Message = fmt.Sprintf("You have exhausted your capacity on this model. Your quota will reset after %s.", time.Until(reset).Round(time.Second))
			failure.Error.Details = []geminiDetail{{"type.googleapis.com/google.rpc.ErrorInfo", "QUOTA_EXHAUSTED", "cloudcode-pa.googleapis.com"}}
		}
		writeJSON(w, step.Status, failure)
	default:
		part := geminiPart{Text: step.Text, Call: geminiCall{cmp.Or(geminiTools[step.Tool], step.Tool), step.Input}}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"candidates":[{"content":%s,"finishReason":"STOP","index":0}],`+
			`"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":50,"totalTokenCount":1050}}`+"\n\n",
			marshal(geminiContent{"model", []geminiPart{part}}))
	}
}

func (r geminiRequest) summary(model string) Request {
	call := Request{Model: model}
	var prompt []string
	for _, content := range r.Contents {
		if content.Role == "model" {
			call.Turn++
			continue
		}
		for _, part := range content.Parts {
			if call.Turn == 0 {
				prompt = append(prompt, part.Text)
			} else {
				call.History = append(call.History, cmp.Or(part.Text, part.Result.Response.Output, part.Result.Response.Error))
			}
		}
	}
	call.Prompt = strings.Join(prompt, "\n")
	for _, tool := range r.Tools {
		for _, function := range tool.Functions {
			call.Tools = append(call.Tools, function.Name)
		}
	}
	return call
}
