package io.hollowmark.proxy;

/** Sends the requests that match to the backend of this name. */
public record Route(Match match, String to) {}
