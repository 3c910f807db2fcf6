//go:build !linux || !cgo

package database

func trimCHeap() {}
