/** Internal. What a run measures: its pods, the API's requests, and the emulator itself. */
package io.hollowmark.scenario.measure;
