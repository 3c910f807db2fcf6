package chat

import "testing"

func TestOllamaURL(t *testing.T) {
	for variable, want := range map[string]string{
		"":                         "http://127.0.0.1:11434",
		"0.0.0.0":                  "http://127.0.0.1:11434",
		":9000":                    "http://127.0.0.1:9000",
		"[::]:9000":                "http://127.0.0.1:9000",
		"[::1]":                    "http://[::1]:11434",
		"gpu.example":              "http://gpu.example:11434",
		"https://gpu.example/llm":  "https://gpu.example/llm",
		"http://gpu.example:81/v1": "http://gpu.example:81",
	} {
		if got, err := ollamaURL(variable); err != nil || got.String() != want {
			t.Errorf("OLLAMA_HOST=%s gives %v, %v; want %s", variable, got, err, want)
		}
	}
	if got, err := ollamaURL("ftp://gpu.example"); err == nil {
		t.Errorf("an FTP address gives %v", got)
	}
}
