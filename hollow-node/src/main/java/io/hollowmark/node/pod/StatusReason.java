package io.hollowmark.node.pod;

/** Why a pod or a container is not running, as a status says it. */
record StatusReason(String reason, String message) {}
